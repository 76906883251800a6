"""`jtriage doctor`. Each check looks where Jittor would, and states facts; the rules draw the conclusions."""
