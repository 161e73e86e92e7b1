"""Journal, dispatch, timers and the decision log. The engine knows no model, platform or page."""
