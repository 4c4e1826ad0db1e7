package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Env returns an environment that reaches this control plane and nothing of the user's:
// no kubeconfig, proxy, Helm or Slack setting is inherited.
func (l *ControlPlane) Env() []string {
	env := []string{"HOME=" + l.Dir, "KUBECONFIG=" + l.Kubeconfig, "KUBE_CONFIG_PATH=" + l.Kubeconfig}
	for _, name := range []string{"PATH", "GOGC", "GOMEMLIMIT", "ETCD_UNSAFE_NO_FSYNC"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Command prepares a program to run against the control plane as its administrator.
func (l *ControlPlane) Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = l.Env()
	cmd.SysProcAttr = childAttributes()
	return cmd
}

// Run runs a tool to its end and returns its standard output. An error holds
// its standard error.
func (l *ControlPlane) Run(ctx context.Context, tool Tool, args ...string) (string, error) {
	if err := Need(tool); err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd := l.Command(ctx, tool.Path(), args...)
	// Most runs are over before a second thread or a garbage collection would pay.
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=1GiB")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, &stderr)
	}
	return stdout.String(), nil
}

// Process is a program running in the background.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	log    string
}

// Spawn starts the command with its output in a file, and kills it at Stop.
func (l *ControlPlane) Spawn(cmd *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(l.Dir, filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return nil, err
	}
	process := &Process{cmd: cmd, exited: make(chan struct{}), log: log.Name()}
	go func() {
		_ = cmd.Wait() // Callers look at the log and at what the process did.
		close(process.exited)
	}()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.processes = append(l.processes, process)
	return process, nil
}

// Signal sends a signal and waits for the process to end. It returns the exit
// status, which is -1 if the signal killed it.
func (p *Process) Signal(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process as kill -9 does.
func (p *Process) Kill() { p.Signal(os.Kill) }

// Output returns all that the process has printed so far.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log) // The file is gone once the lab has stopped.
	return string(output)
}

// Until polls ready until it returns nil, and gives up if the process ends first.
func (p *Process) Until(ctx context.Context, ready func(context.Context) error) error {
	err := Until(ctx, func(ctx context.Context) error {
		select {
		case <-p.exited:
			return errGiveUp
		default:
			return ready(ctx)
		}
	})
	if err != nil {
		output := p.Output()
		return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, output[max(0, len(output)-4000):])
	}
	return nil
}

// Wait waits until the process has ended, and fails unless its status is 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return fmt.Errorf("it has not ended: %w\n%s", ctx.Err(), p.Output())
	case <-p.exited:
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s\n%s", p.cmd.ProcessState, p.Output())
	}
	return nil
}

// FreeAddress returns a loopback address that nothing is listening on.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// daemon prepares a tool that runs until Stop, whatever becomes of ctx.
func (l *ControlPlane) daemon(ctx context.Context, tool Tool, args ...string) *exec.Cmd {
	return l.Command(context.WithoutCancel(ctx), tool.Path(), args...)
}
