-- Logs in to `hotpath serve`, and then sends a weighted mix of requests with the token.
--
--   hotpath load http://127.0.0.1:8080 -c 64 -s examples/login-mix.lua -- demo demo-password

local mix = {
   { weight = 7, label = "session", path = "/session" },
   { weight = 2, label = "health",  path = "/healthz" },
   { weight = 1, label = "ready",   path = "/readyz" },
}

local login, token
local choices = {}

local function escape(text)
   return (text:gsub("%W", function(c) return ("%%%02X"):format(c:byte()) end))
end

function init(args)
   assert(args[2], "give a username and a password after --")
   local form = "username=" .. escape(args[1]) .. "&password=" .. escape(args[2])
   login = wrk.format("POST", "/login", { ["Content-Type"] = "application/x-www-form-urlencoded" }, form)
   for _, item in ipairs(mix) do
      for _ = 1, item.weight do table.insert(choices, item) end
   end
end

function request()
   if not token then
      return login, "login"
   end
   local item = choices[math.random(#choices)]
   return item.request, item.label
end

function response(status, headers, body)
   if status == 401 then
      token = nil
   elseif not token and status == 200 then
      token = body:match('"token"%s*:%s*"([^"]+)"')
      for _, item in ipairs(token and mix or {}) do
         item.request = wrk.format("GET", item.path, { Authorization = "Bearer " .. token })
      end
   end
end
