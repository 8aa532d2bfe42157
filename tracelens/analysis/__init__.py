"""Questions about stored episodes, answered as Polars frames. `tracelens.Database` is the way in."""
