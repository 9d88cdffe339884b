//! Event times and the spans that go with them: numbers with numbers, and duration text with datetimes.

use rillway_data::{Options, Result, Type, Value, bail};
use rillway_expr::Expr;

use super::calls::{field, text};
use super::graph::op;
use crate::plan::Axis;

pub struct Timeline {
    pub ty: Type,
    pub axis: Axis,
    span_type: Type,
}

/// Spans are points of the timeline's axis.
#[derive(Clone, Copy, Default)]
pub struct Behavior {
    pub delay: Option<i64>,
    pub cutoff: Option<i64>,
    pub drops_results: bool,
    pub exactly_once: bool,
}

impl Behavior {
    /// Whether forgetting happens, and must then be filtered out.
    pub fn hides_forgetting(&self) -> bool {
        self.cutoff.is_some() && !self.drops_results
    }
}

impl Timeline {
    pub fn of(time: &Expr) -> Result<Timeline> {
        let span_type = match time.ty() {
            ty @ (Type::Int | Type::Float) => ty.clone(),
            Type::Datetime | Type::DatetimeUtc | Type::Duration => Type::Duration,
            Type::Optional(_) => {
                bail!("the time is {}, and may be null; filter with isNotNull first", time.ty())
            }
            other => bail!("the time must be an int, a float or a datetime, not {other}"),
        };
        Ok(Timeline { ty: time.ty().clone(), axis: Axis::of(time.ty()), span_type })
    }

    fn read(&self, ty: &Type, name: &str, value: &Value) -> Result<i64> {
        let context = |error: rillway_data::Error| {
            error.within(format_args!("{name}, for times of the type {}", self.ty))
        };
        match ty.admit(value).map_err(context)? {
            Value::Float(x) if !x.is_finite() => bail!("{name} must be finite"),
            value => Ok(Axis::point(&value)),
        }
    }

    pub fn instant(&self, name: &str, value: &Value) -> Result<i64> {
        self.read(&self.ty, name, value)
    }

    pub fn span(&self, name: &str, value: &Value) -> Result<i64> {
        self.read(&self.span_type, name, value)
    }

    /// An option that is a span of at least `least`: 0, or 1 for any positive one.
    pub fn length(&self, options: &Options, name: &'static str, least: i64) -> Result<Option<i64>> {
        match options.get(name).map(|value| self.span(name, value)).transpose()? {
            Some(span) if span < least => {
                bail!("{name} must be {}", if least > 0 { "above zero" } else { "zero or more" })
            }
            span => Ok(span),
        }
    }

    /// The options `lowerBound` and `upperBound`.
    pub fn bounds(&self, options: &Options) -> Result<(i64, i64)> {
        let [lower, upper] =
            ["lowerBound", "upperBound"].map(|name| self.span(name, options.required(name)?));
        match (lower?, upper?) {
            (lower, upper) if lower > upper => bail!("lowerBound is above upperBound"),
            bounds => Ok(bounds),
        }
    }

    pub fn shift(&self, time: &Expr, span: i64) -> Result<Expr> {
        match span {
            0 => Ok(time.clone()),
            _ => op("add", [time.clone(), Expr::constant(self.axis.value(span), self.span_type.clone())]),
        }
    }

    /// The option `behavior`. `duration` is that of the windows, which `exactlyOnceBehavior` waits for.
    pub fn behavior(&self, options: &Options, duration: i64) -> Result<Behavior> {
        let Some(behavior) = options.get("behavior") else { return Ok(Behavior::default()) };
        let options = Options::new(field(behavior, "options"))?;
        let behavior = match text(behavior, "kind") {
            Ok("common") => Behavior {
                delay: self.length(&options, "delay", 0)?,
                cutoff: self.length(&options, "cutoff", 0)?,
                drops_results: options.flag("keepResults")? == Some(false),
                exactly_once: false,
            },
            Ok("exactlyOnce") => {
                let shift = self.length(&options, "shift", 0)?.unwrap_or(0);
                let delay = Some(self.axis.add(duration, shift));
                Behavior { delay, cutoff: Some(shift), drops_results: false, exactly_once: true }
            }
            _ => bail!("a behavior is made by rw.commonBehavior or rw.exactlyOnceBehavior"),
        };
        if behavior.drops_results && behavior.cutoff.is_none() {
            bail!("keepResults: false needs a cutoff, which says when results go");
        }
        options.finish().map(|()| behavior)
    }
}
