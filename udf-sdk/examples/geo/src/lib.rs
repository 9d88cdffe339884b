//! Distances, a quantile from the `probability` crate, and a reducer.

use probability::distribution::{Gaussian, Inverse};
use rillway_udf::{Reducer, reducer, udf};
use serde::{Deserialize, Serialize};

const EARTH_RADIUS_KM: f64 = 6371.0088;

/// The distance in kilometres between two points, given in degrees.
#[udf(deterministic)]
fn haversine(lat1: f64, lon1: f64, lat2: f64, lon2: f64) -> f64 {
    let hav = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let h = hav(lat2 - lat1) + lat1.to_radians().cos() * lat2.to_radians().cos() * hav(lon2 - lon1);
    2.0 * EARTH_RADIUS_KM * h.min(1.0).sqrt().asin()
}

/// The value that a standard normal variable stays below with probability `p`.
#[udf(deterministic)]
fn normal_quantile(p: f64) -> Result<f64, String> {
    if !(0.0..=1.0).contains(&p) {
        return Err(format!("{p} is not a probability"));
    }
    Ok(Gaussian::new(0.0, 1.0).inverse(p))
}

/// The sample variance. Its sums are integers, so a deletion leaves no rounding behind.
#[derive(Default, Serialize, Deserialize)]
struct Variance {
    count: i128,
    sum: i128,
    squares: i128,
}

impl Variance {
    fn add(&mut self, x: i64, times: i128) {
        self.count += times;
        self.sum += times * i128::from(x);
        self.squares = self.squares.strict_add(times * i128::from(x).pow(2));
    }
}

#[reducer]
impl Reducer for Variance {
    type Input = (i64,);
    type Output = Option<f64>;

    fn insert(&mut self, (x,): (i64,)) {
        self.add(x, 1);
    }

    fn retract(&mut self, (x,): (i64,)) {
        self.add(x, -1);
    }

    fn result(&self) -> Option<f64> {
        let spread = self.count.strict_mul(self.squares) - self.sum.pow(2);
        (self.count > 1).then(|| spread as f64 / (self.count * (self.count - 1)) as f64)
    }
}
