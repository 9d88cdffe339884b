//! Scales from values to pixels, and the axes that show them.

use yew::prelude::*;

use super::px;
use crate::widgets::{compact, rounded};

const MAX_TICKS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    /// The pixels of `low` and `high`.
    pub from: f64,
    pub to: f64,
    /// Whether the values are seconds since 1970.
    pub is_datetime: bool,
}

impl Scale {
    pub fn over(values: impl IntoIterator<Item = f64>, from: f64, to: f64) -> Scale {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) =
            match values.into_iter().filter(|value| value.is_finite()).fold((f64::MAX, f64::MIN), widen) {
                (low, high) if low < high => (low, high),
                (low, high) if low == high => (low, high + 1.0),
                _ => (0.0, 1.0),
            };
        Scale { low, high, from, to, is_datetime: false }
    }

    pub fn pixel(&self, value: f64) -> f64 {
        self.from + (value - self.low) / (self.high - self.low) * (self.to - self.from)
    }

    pub fn value(&self, pixel: f64) -> f64 {
        self.low + (pixel - self.from) / (self.to - self.from) * (self.high - self.low)
    }

    /// Round values that are about `spacing` pixels apart.
    pub fn ticks(&self, spacing: f64) -> Vec<f64> {
        let rough = (self.high - self.low) * spacing / (self.to - self.from).abs();
        let power = 10f64.powf(rough.log10().floor());
        let on_clock = [15.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 21600.0, 86400.0];
        let on_clock = on_clock.into_iter().find(|step| self.is_datetime && rough > 10.0 && *step >= rough);
        let step =
            on_clock.or([1.0, 2.0, 5.0, 10.0].map(|n| n * power).into_iter().find(|step| *step >= rough));
        let step = step.unwrap_or(f64::INFINITY);
        let first = (self.low / step).ceil();
        (0..MAX_TICKS).map(|nth| (first + nth as f64) * step).take_while(|tick| *tick <= self.high).collect()
    }

    pub fn label(&self, value: f64) -> String {
        let span = self.high - self.low;
        if !self.is_datetime {
            return if value.abs() >= 1e4 && span * 4.0 > value.abs() {
                compact(value)
            } else {
                rounded(value)
            };
        }
        let iso = js_sys::Date::new(&(value * 1000.0).clamp(-6e13, 2e14).into()).to_iso_string();
        let part = if span > 2e5 {
            5..10
        } else if span > 400.0 {
            11..16
        } else {
            11..19
        };
        String::from(iso).get(part).unwrap_or_default().into()
    }

    /// Rules across the picture, from `left` to `right`, with their values before them.
    pub fn rules(&self, left: f64, right: f64) -> Html {
        let rule = |tick: f64| {
            let y = self.pixel(tick);
            html! {<>
                <line x1={px(left)} x2={px(right)} y1={px(y)} y2={px(y)} />
                <text x={px(left - 6.0)} y={px(y + 4.0)} text-anchor="end">{self.label(tick)}</text>
            </>}
        };
        html! { <g class="axis">{for self.ticks(30.0).into_iter().map(rule)}</g> }
    }

    /// Values along the bottom edge, which is at `y`.
    pub fn baseline(&self, ticks: Vec<f64>, y: f64) -> Html {
        let label = |tick| {
            html! { <text x={px(self.pixel(tick))} y={px(y + 15.0)} text-anchor="middle">{self.label(tick)}</text> }
        };
        html! { <g class="axis">{for ticks.into_iter().map(label)}</g> }
    }
}

#[cfg(test)]
mod tests {
    use super::Scale;

    #[test]
    fn ticks_are_round_and_few_for_any_values() {
        assert_eq!(Scale::over([3.0, 47.0], 0.0, 200.0).ticks(40.0), [10.0, 20.0, 30.0, 40.0]);
        for values in [[f64::MIN, f64::MAX], [1e300, 1e300], [f64::NAN, f64::INFINITY], [0.0, 5e-324]] {
            assert!(Scale::over(values, 0.0, 200.0).ticks(40.0).len() <= super::MAX_TICKS);
        }
    }
}
