package testenv

import "syscall"

// childAttributes keeps Ctrl-C from reaching children before their orderly
// stop, and has the kernel end them if this process is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
