"""For each JSON request on stdin, has werkzeug write a hash by "method" or check "hash"."""

import json
import sys

from werkzeug.security import check_password_hash, generate_password_hash

for line in sys.stdin:
    request = json.loads(line)
    try:
        if request.get("method"):
            request["hash"] = generate_password_hash(request["password"], request["method"])
        else:
            request["ok"] = check_password_hash(request["hash"], request["password"])
    except (ValueError, OverflowError) as error:
        request["error"] = repr(error)
    print(json.dumps(request))
