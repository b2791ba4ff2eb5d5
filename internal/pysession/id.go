package pysession

import (
	"regexp"
	"strings"
)

var uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CompactID removes a UUID's hyphens, as Django and SQLAlchemy do for a database that has no UUID type.
func CompactID(id string) string {
	if uuidPattern.MatchString(id) {
		return strings.ReplaceAll(id, "-", "")
	}
	return id
}
