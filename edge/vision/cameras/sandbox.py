"""Takes the network away from this process for good. MediaPipe reports its use to Google."""

import errno
import socket

from edge.errors import InputError, needing


def deny_network() -> None:
    """Afterwards no thread or child can make a socket, but for the kind that finds USB devices.

    Local sockets go too, since a resolver or a proxy behind one would pass data on.
    """
    refuse = errno.EACCES
    try:
        with needing("camera"):
            import pyseccomp as seccomp

        rules = seccomp.SyscallFilter(seccomp.ALLOW)
        rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)
        not_netlink = seccomp.Arg(0, seccomp.NE, socket.AF_NETLINK)
        rules.add_rule(seccomp.ERRNO(refuse), "socket", not_netlink)
        # An io_uring can make sockets without the system call.
        rules.add_rule(seccomp.ERRNO(refuse), "io_uring_setup")
        rules.load()
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"the camera stays off, as its process cannot be denied the network ({error}); "
            "it needs Linux with seccomp, and libseccomp2"
        ) from None
