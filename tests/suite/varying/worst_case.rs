use approx::assert_relative_eq;
use wdro::Sample;
use wdro::adversary::Adversary;

use super::*;

#[test]
fn the_worst_rows_lie_in_the_ball_and_attain_the_value() {
    for (x, y) in [noisy(1, 14, 2, 0.7), noisy(2, 10, 2, 0.0)] {
        let (sample, cost) = (Sample::new(&x, &y).unwrap(), learned(&x, &y));
        let costs: [Arc<dyn TransportCost>; 3] =
            [Arc::new(cost.clone().linearised().unwrap()), Arc::new(cost), Arc::new(SQUARE)];
        for (cost, kind) in costs.iter().flat_map(|cost| MODELS.map(|kind| (cost, kind))) {
            let model = estimator(cost, kind, 0.15).fit(&x, &y).unwrap();
            let adversary = Adversary::new(&model, &sample).unwrap();
            assert_relative_eq!(
                adversary.worst_loss(0.15).unwrap(),
                model.worst_case_loss(),
                epsilon = 1e-7
            );

            let worst = adversary.worst_case(0.3).unwrap();
            let (mut spent, mut masses) = (0.0, Array1::<f64>::zeros(x.nrows()));
            for (index, row) in worst.rows().iter().enumerate() {
                let moved =
                    cost.squared_distance(&x.row(row.source).to_vec(), &worst.features(index));
                assert_relative_eq!(row.length, moved.sqrt(), epsilon = 1e-9);
                assert_eq!(row.flipped, row.target != y[row.source]);
                spent +=
                    row.weight * (moved + if row.flipped { kind.1.unwrap().powi(2) } else { 0.0 });
                masses[row.source] += row.weight * x.nrows() as f64;
            }
            assert!(spent <= 0.09 * (1.0 + 1e-9), "{kind:?} spends {spent}");
            assert_relative_eq!(masses, Array1::ones(x.nrows()), epsilon = 1e-12);
            let inflicted = model.mean_loss(&worst.to_sample().unwrap()).unwrap();
            assert_relative_eq!(inflicted, worst.supremum(), max_relative = 1e-8);
            assert!(worst.is_attained());
        }
    }
}
