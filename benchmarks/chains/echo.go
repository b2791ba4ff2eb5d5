package main

import (
	"net/http"

	echo4 "github.com/labstack/echo/v4"
	echo5 "github.com/labstack/echo/v5"
)

func recoveryEcho4(next echo4.HandlerFunc) echo4.HandlerFunc {
	return func(c echo4.Context) error {
		defer func() { _ = recover() }()
		return next(c)
	}
}

func traceEcho4(next echo4.HandlerFunc) echo4.HandlerFunc {
	return func(c echo4.Context) error {
		defer func() { burn(traceShare) }()
		return next(c)
	}
}

func authEcho4(share int) echo4.MiddlewareFunc {
	return func(next echo4.HandlerFunc) echo4.HandlerFunc {
		return func(c echo4.Context) error {
			spin(share)
			return next(c)
		}
	}
}

func quotaEcho4(next echo4.HandlerFunc) echo4.HandlerFunc {
	return func(c echo4.Context) error {
		burn(quotaShare)
		return next(c)
	}
}

func handlerEcho4(c echo4.Context) error {
	burn(handlerShare)
	return c.NoContent(http.StatusNoContent)
}

func withEcho4() http.Handler {
	e := echo4.New()
	e.Pre(recoveryEcho4)
	e.Use(traceEcho4, authEcho4(authShare))
	e.GET("/", handlerEcho4, quotaEcho4)
	return e
}

func recoveryEcho5(next echo5.HandlerFunc) echo5.HandlerFunc {
	return func(c *echo5.Context) error {
		defer func() { _ = recover() }()
		return next(c)
	}
}

func traceEcho5(next echo5.HandlerFunc) echo5.HandlerFunc {
	return func(c *echo5.Context) error {
		err := next(c)
		burn(traceShare)
		return err
	}
}

func authEcho5(next echo5.HandlerFunc) echo5.HandlerFunc {
	return func(c *echo5.Context) error {
		spin(authShare)
		return next(c)
	}
}

func quotaEcho5(next echo5.HandlerFunc) echo5.HandlerFunc {
	return func(c *echo5.Context) error {
		burn(quotaShare)
		return next(c)
	}
}

func handlerEcho5(c *echo5.Context) error {
	burn(handlerShare)
	return c.NoContent(http.StatusNoContent)
}

func withEcho5() http.Handler {
	e := echo5.New()
	e.Use(recoveryEcho5, traceEcho5, authEcho5, quotaEcho5)
	e.GET("/", handlerEcho5)
	return e
}
