-- Builds every request, and reads the status, a header and the body of every reply.
local sent = 0
good = 0

function request()
   sent = sent + 1
   wrk.headers["X-Request"] = sent
   return wrk.format("GET", wrk.path .. "?n=" .. sent)
end

function response(status, headers, body)
   if status == 200 and headers["Content-Type"] and body:match('"status":"(%w+)"') == "ok" then
      good = good + 1
   else
      error("a bad reply")
   end
end
