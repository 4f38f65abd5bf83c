-- Makes the request that the command would make. `verb` and `full` are set above this.
local os = require("os")
local status = obj.status or {}
local release, revisions = status.release, status.revisions or {}
local named = {
  promote = release and release.token,
  rollback = release and release.phase ~= "Waiting" and (release.revision or release.token) or revisions.stable,
  retry = revisions.rejected,
}

-- Lua's clock has whole seconds, so the object's version tells apart two requests within one.
local at = os.date("!%Y-%m-%dT%H:%M:%SZ") .. " " .. obj.metadata.resourceVersion
local request = '{"by":"Argo CD","at":"' .. at .. '"'
if named[verb] then request = request .. ',"revision":"' .. named[verb] .. '"' end
if full then request = request .. ',"full":true' end

obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["evenkeel.dev/" .. verb] = request .. "}"
if verb == "resume" then obj.metadata.annotations["evenkeel.dev/pause"] = nil end
return obj
