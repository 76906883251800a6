"""What each PyTorch name is in Jittor, and the edit that gets there. The format is in docs/porting.md."""
