package main

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

func recovery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if recover() != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// trace works after the rest of the chain.
func trace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { burn(traceShare) }()
		next.ServeHTTP(w, r)
	})
}

type auth struct{ next http.Handler }

func (a auth) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	spin(authShare)
	a.next.ServeHTTP(w, r)
}

// quota is small enough to be inlined whole into a caller that knows its type.
type quota struct{ next http.Handler }

func (q quota) ServeHTTP(w http.ResponseWriter, r *http.Request) { q.admit().ServeHTTP(w, r) }

func (q quota) admit() http.Handler {
	spin(quotaShare)
	return q.next
}

func handler(w http.ResponseWriter, _ *http.Request) {
	burn(handlerShare)
	w.WriteHeader(http.StatusNoContent)
}

func withNetHTTP() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", quota{http.HandlerFunc(handler)})
	return recovery(trace(auth{mux}))
}

func withChi() http.Handler {
	inner := chi.NewRouter()
	inner.Use(func(next http.Handler) http.Handler { return auth{next} })
	inner.With(func(next http.Handler) http.Handler { return quota{next} }).Get("/", handler)
	router := chi.NewRouter()
	router.Use(middleware.Recoverer, trace)
	router.Mount("/", inner)
	return router
}

// These call one another with no ServeHTTP in between.

func recoveryFunc(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() { _ = recover() }()
		next(w, r)
	}
}

func traceFunc(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() { burn(traceShare) }()
		next(w, r)
	}
}

func authFunc(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		spin(authShare)
		next(w, r)
	}
}

func quotaFunc(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		burn(quotaShare)
		next(w, r)
	}
}

func withFuncs() http.Handler { return recoveryFunc(traceFunc(authFunc(quotaFunc(handler)))) }
