"""FBX. ufbx parses it in a child process, which runs `extraction`, `geometry` and `binding`."""
