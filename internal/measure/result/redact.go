package result

import (
	"net/url"
	"strings"
)

// Redact returns a URL without the parts that may be secret: the user, the
// password, the values in the query and the fragment.
func Redact(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	u.User, u.Fragment = nil, ""
	if u.RawQuery != "" {
		parameters := strings.Split(u.RawQuery, "&")
		for i, parameter := range parameters {
			// A bare token may itself end in base64's "=".
			if name, value, _ := strings.Cut(parameter, "="); strings.Trim(value, "=") != "" {
				parameters[i] = name + "=REDACTED"
			} else {
				parameters[i] = "REDACTED"
			}
		}
		u.RawQuery = strings.Join(parameters, "&")
	}
	return u.String()
}
