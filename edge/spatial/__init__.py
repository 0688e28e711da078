"""Where sound comes from: steering, MUSIC and direction tracks."""
