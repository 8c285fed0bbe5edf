"""The parameters of `attitude`."""

from dataclasses import dataclass

from tracking_nodes.core.attitude.gyro_axes import axes_matrix
from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class AttitudeParameters(Parameters):
    method: str = parameter(
        "kalman",
        "`gyro` is the quaternion update alone, from the first sample's tilt.",
        choices=("kalman", "gyro"),
    )
    gyro_scale: float = parameter(
        1.0,
        "Multiplies the rates to give rad/s: 0.0174533 for degrees a second.",
        limits=(1e-6, 1e6),
    )
    gyro_axes: str = parameter(
        "x,y,z",
        "The gyro's axes that lie along the accelerometer's x, y and z, such as `y,-x,z`.",
    )
    gyro_noise: float = parameter(
        0.0003, "The gyro's noise density.", unit="rad/s/√Hz", limits=(1e-6, 0.1)
    )
    gyro_bias: float = parameter(
        0.03, "One sigma of the gyro's bias at start-up.", unit="rad/s", limits=(1e-6, 1)
    )
    gyro_delay: float = parameter(
        0.002,
        "How far the sensor's own low-pass filter lags. The orientation is advanced by it.",
        unit="s",
        limits=(0, 0.1),
    )
    accelerometer_bias: float = parameter(
        0.1,
        "One sigma of what calibration has left. It only widens the covariance.",
        unit="m/s²",
        limits=(0, 5),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        axes_matrix(self.gyro_axes)
