"""The ways to confine a process on Linux: Landlock or a chroot, each with a seccomp filter."""
