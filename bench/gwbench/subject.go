package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	benchToken   = "gwbench-dummy-token"
	startTimeout = 20 * time.Second
)

// A subject is a server that this command started, and will end.
type subject struct {
	origin  string
	cmd     *exec.Cmd
	started time.Time
	output  bytes.Buffer  // readable once exited is closed
	exited  chan struct{} // closed when the process has
}

// freeAddress returns a loopback address on which nothing listened a moment ago.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func startSubject(address string, env []string, program string, args ...string) (*subject, error) {
	s := &subject{origin: "http://" + address, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = append([]string{}, env...), &s.output, &s.output
	s.started = time.Now()
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(s.exited)
		_ = s.cmd.Wait() // await reports an early exit, with the output
	}()
	return s, nil
}

func startProxy(upstream string) (*subject, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	return startSubject(address, nil, self, "proxy", "-listen", address, "-target", upstream)
}

// startOutrigger serves from home with these settings, and with none of the
// caller's keys, proxies or files.
func startOutrigger(program, home, settings string) (*subject, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	settings = fmt.Sprintf("listen = %q\n%s", address, settings)
	if err := errors.Join(os.MkdirAll(home, 0o700), os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600)); err != nil {
		return nil, err
	}
	env := []string{"HOME=" + home, "OUTRIGGER_HOME=" + home, "OUTRIGGER_OFFLINE=1", "OUTRIGGER_TOKEN=" + benchToken}
	return startSubject(address, env, program, "serve")
}

// providerSettings declares the upstream as a provider. Secrets are masked on one that trains.
func providerSettings(name, upstream string, trains bool) string {
	return fmt.Sprintf("[providers.%s]\nbase_url = %q\nprice = \"free\"\ntrains = %t\nallowed = true\n", name, upstream+"/v1", trains)
}

// await polls until a page holds want, and returns the time since the start.
func (s *subject) await(path, want string) (time.Duration, error) {
	req, err := http.NewRequest(http.MethodGet, s.origin+path, nil)
	if err != nil {
		return 0, err
	}
	req.Header.Set("Authorization", "Bearer "+benchToken)
	client := http.Client{Transport: loopbackTransport(1), Timeout: startTimeout}
	defer client.CloseIdleConnections()
	for time.Since(s.started) < startTimeout {
		if resp, err := client.Do(req); err == nil {
			body, err := io.ReadAll(resp.Body)
			if errors.Join(err, resp.Body.Close()) == nil && resp.StatusCode == http.StatusOK && bytes.Contains(body, []byte(want)) {
				return time.Since(s.started), nil
			}
		}
		select {
		case <-s.exited:
			return 0, fmt.Errorf("%s exited: %s", s.cmd.Path, s.output.Bytes())
		case <-time.After(500 * time.Microsecond):
		}
	}
	return 0, fmt.Errorf("%s did not serve %s within %s", s.cmd.Path, path, startTimeout)
}

func (s *subject) pid() int { return s.cmd.Process.Pid }

// stop asks the process to end, and ends it if it does not.
func (s *subject) stop() {
	if s.cmd.Process.Signal(os.Interrupt) == nil {
		select {
		case <-s.exited:
		case <-time.After(10 * time.Second):
		}
	}
	_ = s.cmd.Process.Kill() // fails only if it has exited
	<-s.exited
}
