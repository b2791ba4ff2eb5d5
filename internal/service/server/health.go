package server

import (
	"io"
	"net/http"
)

var jsonType = []string{"application/json"}

// healthz says that the process is alive, which a restart would not improve on.
func healthz(w http.ResponseWriter, _ *http.Request) {
	w.Header()["Content-Type"] = jsonType
	_, _ = io.WriteString(w, `{"status":"ok"}`)
}

// readyz says whether to send requests here. A full queue is no reason not to:
// every replica would drop out together.
func (s *Server) readyz(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusServiceUnavailable, "the service is shutting down")
	} else if err := inStore(r.Context(), s, s.Store.Ready); err != nil {
		s.unavailable(w, r, err)
	} else {
		reply(w, http.StatusOK, map[string]string{"status": "ok"})
	}
}
