package result

import "testing"

func TestRedact(t *testing.T) {
	for address, want := range map[string]string{
		"http://host:1/a%20b":                   "http://host:1/a%20b",
		"https://ann:secret@host/#secret":       "https://host/",
		"http://host/?key=secret&secret&c2U%3D": "http://host/?key=REDACTED&REDACTED&REDACTED",
		"http://host/?c2VjcmV0==":               "http://host/?REDACTED",
		"http://ann:sec/ret@host":               "",
	} {
		if got := Redact(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
