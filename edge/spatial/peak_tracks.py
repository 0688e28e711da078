"""The gaze paper's baseline made causal: MUSIC peaks, clustered in angle as they come.

Each cluster is one person. Its mean follows the peaks nearest to it, so a talker can drift.
"""

from edge.spatial.tracks import Track, Tracks

# A peak this high continues a track; one this high starts or wakes one.
FOLLOW_HEIGHT = 0.06
START_HEIGHT = 0.13
GATE_DEGREES = 17.0
# The mean moves as if it were the average of this many peaks at the most.
MEMORY_PEAKS = 20
# A direction becomes a person once its peaks' heights add up to this. The sum halves each second.
EVIDENCE = 0.45
EVIDENCE_HALF_LIFE_SECONDS = 1.0


class PeakTracks(Tracks):
    def hear(self, now: float, azimuth: float, height: float, doubt: float = 1.0) -> None:
        """Take one tick's highest peak. A new person needs `doubt` times the usual evidence."""
        track = self._nearest(azimuth, GATE_DEGREES)
        if height < (FOLLOW_HEIGHT if track else START_HEIGHT):
            return
        if track is None:
            self._tracks.append(track := Track(azimuth, now))
        track.peaks += 1
        self._move(track, azimuth, 1 / min(track.peaks, MEMORY_PEAKS))
        track.evidence *= 0.5 ** ((now - track.last_peak) / EVIDENCE_HALF_LIFE_SECONDS)
        track.evidence += height * (height >= START_HEIGHT)
        track.last_peak = now
        if not track.attended and track.evidence >= EVIDENCE * (1 if track.name else doubt):
            self.give_name(track)
            track.attended = track.name is not None
