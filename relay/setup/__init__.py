"""Getting a workspace ready: `relay init`, `relay sync` and `relay doctor`."""
