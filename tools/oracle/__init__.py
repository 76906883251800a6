"""Real Jittor as the engine's oracle: random programs, a recorder, and a replay that needs no Jittor."""
