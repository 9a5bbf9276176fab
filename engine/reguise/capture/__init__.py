"""Where pictures and sound come from: files, the camera and the microphone."""
