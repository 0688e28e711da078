"""From pictures to sightings. Only a camera's own process runs this."""
