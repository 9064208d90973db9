package dashboard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/isosweep/isosweep/config/settings"
)

// contentSecurityPolicy lets a page load only the dashboard's own files. A handler with inline scripts sets its own policy.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// accessMiddleware sets the security headers, and checks the host name, method and token of every request.
type accessMiddleware struct {
	// host and port are the dashboard's listening address.
	host, port string
	token      settings.Secret
	next       http.Handler
}

func (m accessMiddleware) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "private, no-cache",
	} {
		w.Header().Set(name, value)
	}
	switch {
	case !m.isAllowedHost((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "The dashboard does not accept this host name. Open the address that isosweep printed, "+
			"or put this name in ISOSWEEP_DASHBOARD_ADDRESS.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "The dashboard is read-only.", http.StatusMethodNotAllowed)
	case m.token != "" && m.isValidToken(r.URL.Query().Get("token")):
		// With SameSite=Strict, a browser would omit the cookie from the redirect if the link was on another site.
		http.SetCookie(w, &http.Cookie{
			Name: m.getCookieName(), Value: computeTokenHMAC(string(m.token)), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case m.token != "" && !m.isAuthorized(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "The dashboard needs its token. Open the whole URL that isosweep printed or, if ISOSWEEP_DASHBOARD_TOKEN is set, "+
			"/?token=TOKEN with its value.", http.StatusUnauthorized)
	default:
		r.Header.Del("Authorization") // Temporal's UI would pass both on to its server.
		r.Header.Del("Cookie")
		m.next.ServeHTTP(w, r)
	}
}

// isAllowedHost prevents DNS rebinding. On a loopback address it accepts only loopback names. On any other it also
// accepts IP addresses, the listening host and the machine's name.
func (m accessMiddleware) isAllowedHost(name string) bool {
	if settings.IsLoopback(name) || settings.IsLoopback(m.host) || name == "" {
		return settings.IsLoopback(name)
	}
	hostname, _ := os.Hostname()
	return net.ParseIP(name) != nil || strings.EqualFold(name, m.host) || strings.EqualFold(name, hostname)
}

func (m accessMiddleware) isAuthorized(r *http.Request) bool {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return m.isValidToken(token)
	}
	cookie, err := r.Cookie(m.getCookieName())
	return err == nil && m.isValidCookie(cookie.Value)
}

// getCookieName includes the port, because a browser shares cookies among all ports of a host.
func (m accessMiddleware) getCookieName() string { return "isosweep-" + m.port }

func (m accessMiddleware) isValidToken(text string) bool {
	return m.isValidCookie(computeTokenHMAC(text))
}

// isValidCookie compares text with the token's HMAC in constant time.
func (m accessMiddleware) isValidCookie(text string) bool {
	return hmac.Equal([]byte(text), []byte(computeTokenHMAC(string(m.token))))
}

// computeTokenHMAC returns the cookie's value, from which the token cannot be recovered.
func computeTokenHMAC(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("isosweep dashboard"))
	return hex.EncodeToString(mac.Sum(nil))
}
