"""Why a row was flagged, in words and as a picture."""
