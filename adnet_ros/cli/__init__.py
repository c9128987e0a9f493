"""The `adnet` command. Each file imports its work when it runs, so that --help is instant."""
