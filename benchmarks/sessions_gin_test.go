package benchmarks

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"

	"github.com/hotpath/hotpath/flask"
	"github.com/hotpath/hotpath/internal/pysession/pysessiontest"
	"github.com/hotpath/hotpath/internal/testenv"
)

// This test is here because the main module does not depend on Gin.
func TestSessionsWorkInGin(t *testing.T) {
	flaskApp, djangoApp := testenv.Must(flask.New(flask.Config{SecretKey: sessionSecret})), djangoInMemory()
	user := testenv.Must(djangoApp.User(t.Context(), "1000"))
	gin.SetMode(gin.TestMode)
	router := gin.New()
	router.POST("/", func(c *gin.Context) {
		if flaskApp.Session(c.Request).Login(c.Writer, "7", false) != nil || testenv.Must(djangoApp.Session(c.Request)).Login(c.Writer, user.ID, user.PasswordHash) != nil {
			t.Error("a login failed")
		}
	})
	router.GET("/", func(c *gin.Context) {
		c.String(http.StatusOK, "%s,%s", flask.UserID(c.Request.Context()), testenv.Must(djangoApp.Session(c.Request)).UserID())
	})
	handler, browser := flaskApp.Middleware(router), pysessiontest.NewBrowser()
	for _, step := range [][2]string{{http.MethodGet, ","}, {http.MethodPost, ""}, {http.MethodGet, "7,1000"}} {
		w, r := httptest.NewRecorder(), browser.Request()
		r.Method = step[0]
		handler.ServeHTTP(w, r)
		browser.Keep(w.Header()["Set-Cookie"])
		if w.Body.String() != step[1] {
			t.Errorf("%s gave %q, want %q", step[0], w.Body, step[1])
		}
	}
}
