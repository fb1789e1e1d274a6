float library_scale(int rounds) { return 1.0f / (rounds + 1); }
