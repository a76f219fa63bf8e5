//go:build unix

package testbed

import (
	"fmt"
	"net"
	"runtime"
	"syscall"
	"testing"
)

// FreeAddress is an address on loopback that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener := Listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// Listen listens on a port of loopback until the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// Serve hands each connection of a listener to a function, one call at a time, and returns the listener's address.
func Serve(listener net.Listener, serve func(conn net.Conn)) (address string) {
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serve(conn)
		}
	}()
	return listener.Addr().String()
}

// ReservedAddress is a FreeAddress that no other test is given while its listener is down. On Linux
// a socket that is bound but does not listen keeps the port, and yet lets a listener have it.
func ReservedAddress(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		return FreeAddress(t)
	}
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	check(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	check(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	check(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	check(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

func freePort(t testing.TB) string {
	t.Helper()
	_, port, _ := net.SplitHostPort(FreeAddress(t))
	return port
}

func listening(port string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			conn.Close()
		}
		return err
	}
}
