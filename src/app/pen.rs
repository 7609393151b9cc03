//! A pen's pressure, which each system gives in its own way.

use winit::event::{Force, Touch, TouchPhase};
use winit::window::Window;

/// One of a pointer's axes, as X11 numbers and scales it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Axis {
    number: u32,
    low: f64,
    high: f64,
}

impl Axis {
    fn share(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

#[derive(Default)]
pub struct Pen {
    /// The pressure's axis, if the device that was last pressed has one.
    axis: Option<Axis>,
    /// The touch that is followed, and whether it has ever had a force. Any other is a palm.
    touch: Option<(u64, bool)>,
    #[cfg(all(unix, not(target_os = "macos")))]
    server: std::cell::OnceCell<Option<x11::Server>>,
}

impl Pen {
    /// The pressure of the device whose button has just gone down, if that is a pen under X11.
    pub fn pressed(&mut self, window: &Window) -> Option<f64> {
        let found = self.query(window);
        self.axis = found.map(|(axis, _)| axis);
        found.map(|(axis, value)| axis.share(value))
    }

    #[cfg(all(unix, not(target_os = "macos")))]
    fn query(&self, window: &Window) -> Option<(Axis, f64)> {
        self.server.get_or_init(|| x11::Server::of(window)).as_ref()?.pressure()
    }

    #[cfg(not(all(unix, not(target_os = "macos"))))]
    fn query(&self, _: &Window) -> Option<(Axis, f64)> {
        None
    }

    pub fn is_touching(&self) -> bool {
        self.touch.is_some()
    }

    /// The new pressure, if that is the axis that has moved.
    pub fn moved(&self, number: u32, value: f64) -> Option<f64> {
        self.axis.filter(|axis| axis.number == number).map(|axis| axis.share(value))
    }

    /// Whether to follow a touch, and if so its pressure. A finger has none.
    pub fn touched(&mut self, Touch { id, phase, force, .. }: Touch) -> Option<Option<f64>> {
        // A pen that lands beside a resting palm takes over from it.
        if phase == TouchPhase::Started && self.touch.is_none_or(|(_, is_a_pen)| !is_a_pen && force.is_some()) {
            self.touch = Some((id, false));
        }
        let (_, is_a_pen) = self.touch.as_mut().filter(|(followed, _)| *followed == id)?;
        *is_a_pen |= force.is_some();
        // Windows gives a pressure of 0 as none at all.
        let pressure = is_a_pen.then(|| force.as_ref().map_or(0.0, Force::normalized).clamp(0.0, 1.0));
        if matches!(phase, TouchPhase::Ended | TouchPhase::Cancelled) {
            self.touch = None;
        }
        Some(pressure)
    }
}

#[cfg(all(unix, not(target_os = "macos")))]
mod x11 {
    use super::Axis;
    use raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
    use x11rb::protocol::xinput::{ConnectionExt as _, Device, Fp3232};
    use x11rb::protocol::xproto::ConnectionExt as _;
    use x11rb::rust_connection::RustConnection;

    pub struct Server {
        connection: RustConnection,
        label: u32,
    }

    impl Server {
        pub fn of(window: &winit::window::Window) -> Option<Self> {
            let (RawDisplayHandle::Xlib(_) | RawDisplayHandle::Xcb(_)) = window.display_handle().ok()?.as_raw() else {
                return None;
            };
            let (connection, _) = RustConnection::connect(None).ok()?;
            connection.xinput_xi_query_version(2, 0).ok()?.reply().ok()?;
            let label = connection.intern_atom(false, b"Abs Pressure").ok()?.reply().ok()?.atom;
            Some(Self { connection, label })
        }

        /// The axis and its value. The master pointer has the axes of whichever device last drove it.
        pub fn pressure(&self) -> Option<(Axis, f64)> {
            let devices = self.connection.xinput_xi_query_device(Device::ALL_MASTER).ok()?.reply().ok()?.infos;
            let mut axes =
                devices.iter().flat_map(|device| &device.classes).filter_map(|class| class.data.as_valuator());
            let own = axes.find(|axis| axis.label == self.label)?;
            let number = |fixed: Fp3232| f64::from(fixed.integral) + f64::from(fixed.frac) / 2f64.powi(32);
            let axis = Axis { number: own.number.into(), low: number(own.min), high: number(own.max) };
            (axis.high > axis.low).then_some((axis, number(own.value)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_pressures_axis_counts_and_it_is_scaled_to_its_range() {
        let pen = Pen { axis: Some(Axis { number: 2, low: 0.0, high: 65_536.0 }), ..Pen::default() };
        assert_eq!([pen.moved(2, 16_384.0), pen.moved(0, 900.0), pen.moved(2, 1e9)], [Some(0.25), None, Some(1.0)]);
        assert_eq!(Pen::default().moved(2, 100.0), None);
    }

    #[test]
    fn a_pen_with_no_force_has_none_and_a_palm_is_passed_over() {
        use TouchPhase::{Ended, Moved, Started};
        let mut pen = Pen::default();
        let events = [
            (7, Started, None),
            (1, Started, Some(0.5)),
            (7, Moved, None),
            (1, Moved, None),
            (8, Started, None),
            (1, Ended, None),
            (9, Started, None),
        ];
        let seen = events.map(|(id, phase, force)| {
            let (device_id, location) = (winit::event::DeviceId::dummy(), [0.0; 2].into());
            pen.touched(Touch { device_id, phase, location, force: force.map(Force::Normalized), id })
        });
        assert_eq!(seen, [Some(None), Some(Some(0.5)), None, Some(Some(0.0)), None, Some(Some(0.0)), Some(None)]);
    }
}
