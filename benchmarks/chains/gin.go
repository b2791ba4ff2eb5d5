package main

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

func traceGin(c *gin.Context) {
	c.Next()
	burn(traceShare)
}

func authGin(share int) gin.HandlerFunc {
	return func(c *gin.Context) {
		spin(share)
		c.Next()
	}
}

// quotaGin leaves it to Gin to go on, so its stacks look like a handler's.
func quotaGin(c *gin.Context) {
	burn(quotaShare)
	c.Set("quota", true)
}

func handlerGin(c *gin.Context) {
	burn(handlerShare)
	c.Status(http.StatusNoContent)
}

func withGin() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.Use(gin.Recovery(), traceGin)
	engine.Group("/", authGin(authShare)).GET("/", quotaGin, handlerGin)
	return engine
}
