"""The running box: the service loop, the outbox and MQTT."""
