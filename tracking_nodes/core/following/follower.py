"""The `follower` capability."""

import dataclasses
import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.following import choice, topics
from tracking_nodes.core.following.controller import Controller, PersonTrail
from tracking_nodes.core.following.crowd import Crowd
from tracking_nodes.core.following.goals import Goals
from tracking_nodes.core.following.observations import confirmed, observations
from tracking_nodes.core.following.parameters import OFF, FollowerParameters
from tracking_nodes.core.following.result import (
    BLOCKED,
    FOLLOWING,
    IDLE,
    LOST,
    STALE,
    WAITING,
    FloorPose,
    Followed,
    Velocity,
)
from tracking_nodes.core.following.surroundings import (
    Returns,
    base_frame,
    on_floor,
    staleness,
)
from tracking_nodes.core.following.track import FollowerTrack
from tracking_nodes.core.parameters import Spec
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Reading

_MAX_WAIT = 0.15
"""Seconds for which a step waits for odometry. A stop must not wait longer."""
_UNSEEN = 0.15
"""Seconds for which the robot drives on without seeing its person: one scan at 10 Hz."""
_LAST_ZEROS = 0.5
"""Seconds of zero commands after following ends, in case one is lost. Then others may drive."""
_AFTER_START, _AFTER_STOP = 1.0, 3.0
"""Seconds for which a hand that is still raised does not undo what it has just done."""
_OLD_NEWS = 2.0
"""Seconds. A choice that has waited longer for objects might now fall on someone else."""
_FORESIGHT = (0.0, 0.4, 0.8)
"""Seconds ahead at which the places of other walkers count as obstacles."""
_BODY = 0.22 * np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False))
"""A walker's outline in metres, which is wider than the legs that a scanner sees."""
_SCANS_KEPT = 4
"""So that objects which come a few scans late still find the scan that they were made from."""
_LINGER = 5.0
"""Seconds for which diagnostics say why a choice was refused."""
_NOBODY = "nobody is chosen; wave, click on a person, or call ~/follow_nearest"


class Follower(Capability[Followed]):
    NAME = "follower"
    PARAMETERS = FollowerParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: FollowerParameters

    def __init__(self, parameters: FollowerParameters) -> None:
        super().__init__(parameters)
        self._goals, self._controller = Goals(), Controller()
        self._last = Followed(0, "", IDLE, _NOBODY)
        self._zeros_left, self._silent = 0.0, False
        self.reset()

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        specs = super().specs()
        specs["max_wait"] = dataclasses.replace(specs["max_wait"], default=_MAX_WAIT)
        return specs

    @property
    def engaged(self) -> bool:
        """Whether someone is chosen."""
        return self._crowd.person is not None

    def reset(self) -> None:
        self._crowd, self._begun = Crowd(), False
        self._gestured = self._released = self._target_seen = -math.inf
        self._scans: deque[Returns] = deque(maxlen=_SCANS_KEPT)
        self._refusal = -math.inf, ""
        self._choose(None)

    def ignores(self, name: str) -> bool:
        return name == topics.TARGET.name and not self.parameters.use_target

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        return [(inputs.trigger.frame, self._base(inputs))]

    def process(self, inputs: SyncedInputs) -> Followed:
        objects, time = inputs[topics.OBJECTS], inputs.trigger.stamp / SECOND
        self._silent = False
        if self._begun and objects.frame != self._last.frame:
            self.reset()
        seconds = time - self._crowd.time if self._begun else 0.0
        stopped = self.heed_stop(inputs.events(topics.GESTURES) + inputs.events(topics.POSES))
        now = Followed(objects.stamp, objects.frame, STALE, base_frame=self._base(inputs))
        try:
            if self._begun and seconds <= 0:
                raise DataError("the objects' stamps do not advance")
            robot = on_floor(self.tree.lookup_nearest(now.frame, now.base_frame, now.stamp))
        except (DataError, TransformError) as error:
            return self._conclude(dataclasses.replace(now, reason=str(error)), seconds)
        returns, fault = self._look(inputs, now.base_frame)

        self._scans += [returns] if returns else []
        source = next((one for one in self._scans if one.stamp == objects.stamp), None)
        seen = observations(objects, robot.place, self.parameters.max_range, source)
        if returns and not source and self.parameters.cmd_vel != OFF:
            nearest = min(self._scans, key=lambda one: abs(one.stamp - objects.stamp))
            seen = confirmed(seen, nearest)
        self._crowd.update(seen, robot.place, time)
        self._begun = True
        if seconds < _OLD_NEWS and not stopped:
            self._heed_choices(inputs)

        now = self._follow(dataclasses.replace(now, robot=robot), returns, fault, seconds)
        return self._conclude(now, seconds)

    def follow_nearest(self) -> str:
        """Chooses the nearest person of the last step, or raises DataError."""
        if not (self._begun and self._last.robot) or self._last.state == STALE:
            raise DataError(self._last.reason if self._begun else "no objects have arrived")
        robot = self._last.robot.place
        person = choice.nearest(robot, self._crowd.visible(), self.parameters.labels)
        self._choose(person)
        return f"following object {person.id}, {abs(person.place - robot):.1f} m away"

    def release(self) -> None:
        """Ends following."""
        self._choose(None)
        self._released = self._crowd.time

    def heed_stop(self, events: Iterable[Reading]) -> bool:
        """True if one of these gestures has ended following."""
        names = {hand.label for one in events if isinstance(one, Boxes) for hand in one.detections}
        names &= set(self.parameters.stop_gestures)
        if self._crowd.time - self._gestured < _AFTER_START:
            names -= set(self.parameters.start_gestures)
        if stopped := bool(names) and self.engaged:
            self.release()
        return stopped

    def halt(self, reason: str = "") -> Followed:
        """A stop between steps. With a reason it is for want of inputs, and the person is kept."""
        self._silent = bool(reason)
        state, reason = (STALE, reason) if reason else (IDLE, _NOBODY)
        return self._conclude(
            dataclasses.replace(self._last, state=state, reason=reason, person=None), 0.0
        )

    def diagnostics(self) -> list[Diagnostic]:
        last, (when, refusal) = self._last, self._refusal
        level = Level.WARN if last.state in (STALE, LOST) else Level.OK
        text = f"{last.state}: {last.reason or f'object {last.id}'}"
        found = [Diagnostic(level, "state", text, silence=self._silent)]
        if self._crowd.time - when < _LINGER:
            found.append(Diagnostic(Level.WARN, "choice", f"nobody was chosen: {refusal}"))
        return found

    def figures(self) -> dict[str, object]:
        return {"state": self._last.state, "id": self._last.id}

    def _base(self, inputs: SyncedInputs) -> str:
        scan = inputs.get(topics.SCAN)
        return base_frame(self.tree, inputs.trigger, scan, self.parameters.base_frame)

    def _look(self, inputs: SyncedInputs, base: str) -> tuple[Returns | None, str]:
        """The scan's returns, and why the inputs cannot be trusted. Only driving needs a scan."""
        objects, scan, settings = inputs.trigger, inputs.get(topics.SCAN), self.parameters
        returns, fault = None, "cmd_vel needs a scan for obstacles, and none has arrived"
        if scan:
            try:
                returns = Returns.of(scan, self.tree, objects.frame, base, settings)
                fault = returns.blind
            except (DataError, TransformError) as error:
                fault = str(error)
        if settings.cmd_vel == OFF:
            scan, fault = None, ""
        return returns, staleness(self.tree, objects, scan, base, settings.timeout) or fault

    def _choose(self, person: FollowerTrack | None) -> None:
        self._crowd.choose(person)
        self._trail, self._lost = PersonTrail(), False

    def _heed_choices(self, inputs: SyncedInputs) -> None:
        time, tracks, settings = self._crowd.time, self._crowd.visible(), self.parameters
        frame, stamp = inputs.trigger.frame, inputs.trigger.stamp

        def at(reading: Reading, xyz: Iterable[float]) -> FollowerTrack:
            pose = self.tree.lookup_nearest(frame, reading.frame, stamp)
            return choice.clicked(complex(*pose.apply(np.array(xyz))[:2]), tracks)

        for click in inputs.events(topics.CLICK):
            with self._refusing():
                self._choose(at(click, click.xyz))
        for target in inputs.events(topics.TARGET):
            new, self._target_seen = time - self._target_seen > _OLD_NEWS, time
            if new and not self.engaged:
                with self._refusing():
                    self._choose(at(target, target.pose.translation))
        for event in inputs.events(topics.GESTURES) + inputs.events(topics.POSES):
            for hand in event.detections:
                if self.engaged or hand.label not in settings.start_gestures:
                    continue
                if time - self._released < _AFTER_STOP:
                    self._released = time
                    continue
                with self._refusing():
                    camera = self.tree.lookup_nearest(frame, event.frame, event.stamp)
                    info = inputs.get(topics.CAMERA_INFO)
                    self._choose(choice.gesturing(hand, camera, info, tracks, settings.labels))
                    self._gestured = time

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (DataError, TransformError) as error:
            self._refusal = self._crowd.time, str(error)

    def _follow(
        self, now: Followed, returns: Returns | None, fault: str, seconds: float
    ) -> Followed:
        crowd, settings, robot = self._crowd, self.parameters, now.robot
        assert robot is not None
        if crowd.person and crowd.time - crowd.person.seen > max(settings.patience, _UNSEEN):
            self._choose(None)
            self._lost = True
        if fault:
            return dataclasses.replace(now, reason=fault)
        if not (person := crowd.person):
            gone = "the person did not come back; choose them again"
            state, reason = (LOST, gone) if self._lost else (IDLE, _NOBODY)
            return dataclasses.replace(now, state=state, reason=reason)
        if crowd.time - person.seen > _UNSEEN:
            reason = "it is not sure who the person is" if crowd.ambiguous else "they are hidden"
            return dataclasses.replace(now, state=WAITING, reason=reason)

        place, _ = person.expected(crowd.time)
        # Without odometry the frame moves with the robot, and a trail would move too.
        fixed = self.tree.span(now.frame, now.base_frame)
        aim = self._trail.aim(robot.place, place) if fixed else place
        free = not returns or settings.cmd_vel == OFF
        if returns and not free:
            free = self._drive(robot, person, aim, returns, min(seconds, settings.timeout))
        return dataclasses.replace(
            now,
            state=FOLLOWING if free else BLOCKED,
            reason="" if free else "an obstacle is in the way",
            id=person.id,
            person=place,
            trail=tuple(self._trail.places),
        )

    def _drive(
        self,
        robot: FloorPose,
        person: FollowerTrack,
        aim: complex,
        returns: Returns,
        seconds: float,
    ) -> bool:
        walkers = self._crowd.walkers()
        soon = np.array([one.place + one.velocity * t for one in walkers for t in _FORESIGHT])
        soon = soon[:, None] + _BODY
        earlier = next((one for one in reversed(self._scans) if one.stamp < returns.stamp), None)
        obstacles: Array = (
            np.append(returns.without_dust(earlier), soon) - robot.place
        ) / robot.heading
        place, aim = ((one - robot.place) / robot.heading for one in (person.place, aim))
        velocity = person.velocity / robot.heading
        return self._controller.drive(place, velocity, aim, obstacles, seconds, self.parameters)

    def _conclude(self, now: Followed, seconds: float) -> Followed:
        """Adds the command and the goal. Whatever does not see the person stops the robot."""
        settings, goal, command = self.parameters, None, None
        if now.person is None or now.robot is None:
            self._controller.stop()
            goal = self._goals.stop(now.robot or self._last.robot)
        elif settings.nav2_goals:
            goal = self._goals.behind(now.person, now.robot, settings.distance, self._crowd.time)
        if settings.cmd_vel != OFF and (self.engaged or self._zeros_left > 0):
            command = self._controller.velocity if self.engaged else Velocity()
        self._zeros_left = _LAST_ZEROS if self.engaged else self._zeros_left - max(seconds, 0)
        self._last = dataclasses.replace(now, command=command, goal=goal)
        return self._last
