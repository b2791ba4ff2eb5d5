wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"

function init(args)
  wrk.body = string.format('{"username":"%s","password":"%s-password"}', args[1], args[1])
end

function done(summary)
  local e = summary.errors
  io.stderr:write(string.format("%d %d %d\n", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout))
end
