//! A run's loss and validation score by epoch, as a picture.

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 200.0;
const MARGIN: f64 = 60.0;

/// An SVG with a panel for each titled series that has any values.
pub fn draw(series: &[(&'static str, Vec<f64>)]) -> String {
    let panels: Vec<String> = series.iter().filter(|(_, values)| !values.is_empty()).enumerate().map(panel).collect();
    let width = panels.len() as f64 * (WIDTH + 1.5 * MARGIN);
    let height = HEIGHT + 1.5 * MARGIN;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' \
         font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
        panels.concat()
    )
}

fn panel((place, (title, values)): (usize, &(&str, Vec<f64>))) -> String {
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let x = |epoch: usize| WIDTH * epoch as f64 / values.len() as f64;
    let y = |value: f64| HEIGHT * (high - value) / (high - low).max(1e-9);
    let points: Vec<String> =
        (1..).zip(values).map(|(epoch, &value)| format!("{:.1},{:.1}", x(epoch), y(value))).collect();
    let rule = |value: f64| {
        let y = y(value);
        format!(
            "<path d='M0 {y:.1}H{WIDTH}' stroke='#ddd'/><text x='-6' y='{:.1}' text-anchor='end'>{value:.3}</text>\n",
            y + 4.0
        )
    };
    let last = values[values.len() - 1];
    let epochs = values.len();
    format!(
        "<g transform='translate({},40)'>\n<text y='-16' font-size='14'>{title}: {last:.4}</text>\n{}\
         <polyline points='{}' fill='none' stroke='#1f6feb' stroke-width='2'/>\n\
         <circle cx='{WIDTH}' cy='{:.1}' r='3' fill='#1f6feb'/>\n\
         <text y='{bottom}'>0</text><text x='{WIDTH}' y='{bottom}' text-anchor='end'>epoch {epochs}</text>\n</g>\n",
        MARGIN + place as f64 * (WIDTH + 1.5 * MARGIN),
        [low, (low + high) / 2.0, high].map(rule).concat(),
        points.join(" "),
        y(last),
        bottom = HEIGHT + 22.0,
    )
}
