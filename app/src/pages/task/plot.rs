//! A series of readings as SVG paths, one unit wide for each step.

pub const HEIGHT: f64 = 100.0;

#[derive(Clone, PartialEq)]
pub struct Plot {
    /// The value at the upper edge.
    pub top: f64,
    pub line: String,
    pub area: String,
}

impl Plot {
    /// The line breaks where there is no value. `ceiling` rounds the highest one up.
    pub fn new(values: &[Option<f64>], ceiling: fn(f64) -> f64) -> Self {
        let top = ceiling(values.iter().flatten().copied().fold(0.0, f64::max));
        let (mut line, mut area, mut end) = (String::new(), String::new(), 0);
        for run in values.chunk_by(|one, next| one.is_some() == next.is_some()) {
            let start = end;
            end += run.len();
            let heights: Vec<_> = run.iter().flatten().map(|value| HEIGHT * (1.0 - value / top)).collect();
            let Some(first) = heights.first() else { continue };
            let middles = (start..end).zip(&heights).map(|(x, y)| format!("L{x}.5 {y:.1}"));
            let stroke = format!("M{start} {first:.1}{}H{end}", middles.collect::<String>());
            area += &format!("{stroke}V{HEIGHT}H{start}Z");
            line += &stroke;
        }
        Self { top, line, area }
    }
}

/// The next round number with a round half.
pub fn rate_ceiling(rate: f64) -> f64 {
    let rate = rate.max(10.0);
    let magnitude = 10_f64.powf(rate.log10().floor());
    [1.0, 2.0, 4.0, 6.0].into_iter().map(|it| it * magnitude).find(|top| *top >= rate).unwrap_or(10.0 * magnitude)
}

/// At least a second, so that a few milliseconds do not look like trouble.
pub fn lag_ceiling(milliseconds: f64) -> f64 {
    const HOUR_MS: f64 = 3_600_000.0;
    let seconds = [1.0, 2.0, 4.0, 10.0, 20.0, 60.0, 120.0, 240.0, 600.0, 1200.0, 3600.0, 7200.0, 14_400.0];
    let round = seconds.into_iter().map(|it| it * 1000.0).find(|top| *top >= milliseconds);
    round.unwrap_or_else(|| rate_ceiling(milliseconds / HOUR_MS) * HOUR_MS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_breaks_where_the_task_did_not_run() {
        let plot = Plot::new(&[None, Some(0.0), Some(100.0), None, Some(150.0)], rate_ceiling);
        assert_eq!((plot.top, plot.line.as_str()), (200.0, "M1 100.0L1.5 100.0L2.5 50.0H3M4 25.0L4.5 25.0H5"));
        assert_eq!(Plot::new(&[], lag_ceiling).top, 1000.0);
    }
}
