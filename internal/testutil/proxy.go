package testutil

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// ProxyHook is called with each chunk that a client sends, before the chunk is forwarded. A non-nil beforeReply is
// called before the server's next chunk is forwarded. Both can block to delay the data.
type ProxyHook func(sent []byte) (beforeReply func())

// Proxy is a TCP proxy on loopback that can drop or stall connections, or answer requests with an S3 error.
type Proxy struct {
	Address       string
	serverAddress string
	hook          ProxyHook

	mu sync.Mutex
	// connectionsCtx is cancelled by Disconnect, which closes the open connections.
	connectionsCtx   context.Context
	closeConnections context.CancelFunc
	downUntil        time.Time

	stalledUntil  time.Time
	rejection     Rejection
	rejectedUntil time.Time
}

// NewProxy starts a proxy for serverAddress that runs until the test ends. hook may be nil.
func NewProxy(t testing.TB, serverAddress string, hook ProxyHook) *Proxy {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	p := &Proxy{Address: listener.Addr().String(), serverAddress: serverAddress, hook: hook}
	p.connectionsCtx, p.closeConnections = context.WithCancel(context.Background())
	t.Cleanup(func() {
		_ = listener.Close()
		p.Disconnect(time.Hour)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p
}

// Disconnect closes all open connections, and closes new ones immediately for the given duration.
func (p *Proxy) Disconnect(duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeConnections()
	p.connectionsCtx, p.closeConnections = context.WithCancel(context.Background())
	p.downUntil = time.Now().Add(duration)
}

// Stall delays all data for the given duration without closing connections, like a suspended server or a congested
// link.
func (p *Proxy) Stall(duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalledUntil = time.Now().Add(duration)
}

func (p *Proxy) waitWhileStalled() {
	p.mu.Lock()
	until := p.stalledUntil
	p.mu.Unlock()
	time.Sleep(time.Until(until))
}

// Rejection is an S3 error response.
type Rejection struct {
	// Prefix selects requests by the start of their request line, such as "PUT /bucket/blobs". "" selects all.
	Prefix        string
	Status        int
	Code, Message string
}

// Reject answers the requests that match rejection.Prefix with rejection for duration. A later call replaces both, so
// a duration of 0 ends the rejection.
func (p *Proxy) Reject(rejection Rejection, duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rejection = rejection
	p.rejectedUntil = time.Now().Add(duration)
}

var requestLinePattern = regexp.MustCompile(`^[A-Z]+ /\S* HTTP/1\.1\r\n`)

// tryReject sends the active rejection if firstBytes starts an HTTP request that matches its Prefix.
func (p *Proxy) tryReject(client net.Conn, firstBytes []byte) (rejected bool) {
	p.mu.Lock()
	rejection := p.rejection
	active := time.Now().Before(p.rejectedUntil)
	p.mu.Unlock()
	if !active || !requestLinePattern.Match(firstBytes) || !bytes.HasPrefix(firstBytes, []byte(rejection.Prefix)) {
		return false
	}
	request, err := http.ReadRequest(bufio.NewReader(io.MultiReader(bytes.NewReader(firstBytes), client)))
	if err != nil {
		return true
	}
	_, _ = io.Copy(io.Discard, request.Body) // Closing with unread bytes would reset the connection.
	body := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", rejection.Code, rejection.Message)
	response := http.Response{
		Request: request, StatusCode: rejection.Status, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header: http.Header{"Content-Type": {"application/xml"}}, ContentLength: int64(len(body)),
		Body: io.NopCloser(strings.NewReader(body)),
	}
	_ = response.Write(client) // The client may have disconnected.
	return true
}

func (p *Proxy) relay(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	ctx := p.connectionsCtx
	isDown := time.Now().Before(p.downUntil)
	p.mu.Unlock()
	if isDown {
		return
	}
	server, err := net.Dial("tcp", p.serverAddress)
	if err != nil {
		return
	}
	defer server.Close()
	var beforeReply atomic.Pointer[func()]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	forward := func(to io.Writer, from io.Reader, callback func([]byte)) {
		defer cancel()
		chunk := make([]byte, 32<<10)
		for {
			n, err := from.Read(chunk)
			if err != nil {
				return
			}
			p.waitWhileStalled()
			callback(chunk[:n])
			if ctx.Err() != nil {
				return
			}
			if _, err := to.Write(chunk[:n]); err != nil {
				return
			}
		}
	}
	go forward(server, client, func(sent []byte) {
		if p.tryReject(client, sent) {
			cancel()
			return
		}
		if p.hook == nil {
			return
		}
		if callback := p.hook(sent); callback != nil {
			beforeReply.Store(&callback)
		}
	})
	go forward(client, server, func([]byte) {
		if callback := beforeReply.Swap(nil); callback != nil {
			(*callback)()
		}
	})
	<-ctx.Done()
}
