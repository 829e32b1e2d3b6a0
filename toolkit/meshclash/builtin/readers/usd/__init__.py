"""USD. The modules in `stage` use OpenUSD, and run only in a child process."""
