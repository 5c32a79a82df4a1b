package cutoff

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

var walls = []Wall{Namespace, Landlock}

// unshare starts a command in a network of its own. The user namespace is what lets anyone
// do that, and gives the helper the one capability that it needs there.
func unshare(cmd *exec.Cmd) {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	a := cmd.SysProcAttr
	a.Cloneflags, a.AmbientCaps = unix.CLONE_NEWUSER|unix.CLONE_NEWNET, []uintptr{unix.CAP_NET_ADMIN}
	a.UidMappings, a.GidMappings = same(os.Geteuid()), same(os.Getegid())
}

// Enter is the helper's work. It raises the wall, and becomes the program if one is given.
func Enter(w Wall, argv []string) (err error) {
	runtime.LockOSThread() // what follows holds for one thread, which is the one that execs
	switch w {
	case Namespace:
		err = raiseLoopback()
	case Landlock:
		err = forbidTCP()
	default:
		return fmt.Errorf("there is no wall %q", w)
	}
	if err != nil || len(argv) == 0 {
		return err
	}
	return unix.Exec(argv[0], argv, os.Environ())
}

// raiseLoopback lets a test talk to a server that it starts itself.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		return fmt.Errorf("raising the loopback: %w", err)
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

// forbidTCP needs Linux 6.7. An older one refuses the rules, and does not ignore them.
func forbidTCP() error {
	const bindTCP, connectTCP = 1 << 0, 1 << 1
	rules := struct{ files, network uint64 }{network: bindTCP | connectTCP}
	set, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno == 0 {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, set, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("applying Landlock: %w", errno)
	}
	return nil
}
