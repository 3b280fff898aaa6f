"""The same models written for other simulators and libraries, against which ecosim is timed and checked."""
