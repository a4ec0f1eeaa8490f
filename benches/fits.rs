//! The library's own times: `cargo bench`. The comparison with the Python peers is in `peers/`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use wdro::cost::LqNorm;
use wdro::data::Table;
use wdro::metric::{MetricSdp, Pairs};
use wdro::pipeline::Recipe;
use wdro::{Estimator, Euclidean, Learner, Loss, Order, Sample};

#[expect(dead_code, reason = "only the tests need its sparse rows")]
#[path = "../tests/suite/support.rs"]
mod support;

use support::{dataset, dataset_path, gaussian, rng, standardised};

const TWO_CLASSES: [&str; 3] = ["breast_cancer", "spambase", "magic"];

fn models(criterion: &mut Criterion) {
    let first = |estimator: Estimator| estimator.order(Order::One).radius(0.01);
    let logistic = first(Estimator::logistic(Euclidean));
    let models: [(&str, Estimator, &[&str]); 9] = [
        ("order 1", logistic.clone(), &TWO_CLASSES),
        ("order 2", Estimator::logistic(Euclidean), &TWO_CLASSES),
        ("flips", logistic.clone().flip_cost(1.0), &TWO_CLASSES),
        ("l1", first(Estimator::logistic(LqNorm::L1)), &TWO_CLASSES),
        ("linf", first(Estimator::logistic(LqNorm::LINF)), &TWO_CLASSES),
        ("hinge", first(Estimator::new(Loss::Hinge, Euclidean)), &TWO_CLASSES),
        ("multinomial", logistic, &["wine"]),
        ("squared", Estimator::new(Loss::Squared, Euclidean), &["concrete"]),
        ("quantile", Estimator::new(Loss::Quantile(0.9), Euclidean), &["concrete"]),
    ];
    for (model, estimator, tables) in models {
        for table in tables {
            let (x, y) = standardised(table);
            let fit = || estimator.fit(&x, &y).unwrap();
            criterion.bench_function(&format!("{model}/{table}"), |bencher| bencher.iter(fit));
        }
    }
}

/// Rows a second, which should not fall as the rows grow.
fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rows");
    for rows in [1000, 10_000, 100_000] {
        let x = gaussian(&mut rng(0), rows, 51);
        let y = (&x.column(0) + &x.column(50)).mapv(|score| f64::from(score > 0.0));
        let x = x.slice(ndarray::s![.., ..50]).to_owned();
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            bencher.iter(|| Estimator::logistic(Euclidean).fit(&x, &y).unwrap());
        });
    }
}

fn steps(criterion: &mut Criterion) {
    for table in TWO_CLASSES {
        let ((raw, y), (scaled, _)) = (dataset(table), standardised(table));
        let sample = Sample::new(&raw, &y).unwrap();
        let neighbours = MetricSdp::new().pairs(Pairs::Neighbours(5));
        let steps: [(&str, &dyn Fn()); 4] = [
            ("read", &|| drop(black_box(Table::read(dataset_path(table)).unwrap()))),
            ("all pairs", &|| drop(black_box(MetricSdp::new().fit(&scaled, &y).unwrap()))),
            ("neighbours", &|| drop(black_box(neighbours.fit(&scaled, &y).unwrap()))),
            ("default", &|| drop(black_box(Recipe::default().learn(&sample, None).unwrap()))),
        ];
        for (step, job) in steps {
            criterion.bench_function(&format!("{step}/{table}"), |bencher| bencher.iter(job));
        }
    }
}

/// linfa-logistic on the ridge problem that our order-1 fit solves, at its loosest tolerance that
/// comes within 1e-8 of the optimum. It needs `--features linfa`.
#[cfg(feature = "linfa")]
fn linfa_logistic(criterion: &mut Criterion) {
    use linfa::prelude::{Dataset, Fit};
    use wdro::solve::Linear;

    for table in TWO_CLASSES {
        let ((x, y), radius) = (standardised(table), 0.01);
        let estimator = Estimator::logistic(Euclidean).order(Order::One).radius(radius);
        let ours = estimator.fit(&x, &y).unwrap();
        let dual = estimator.dual(Sample::new(&x, &y).unwrap()).unwrap();
        let alpha = radius * y.len() as f64 / ours.coefficients().pow2().sum().sqrt();
        let rows = Dataset::new(
            linfa_ndarray::Array2::from_shape_fn(x.dim(), |place| x[place]),
            y.iter().map(|&class| class > 0.0).collect::<linfa_ndarray::Array1<_>>(),
        );
        let fit = |tolerance: f64| {
            let peer = linfa_logistic::LogisticRegression::new().alpha(alpha).max_iterations(5000);
            peer.gradient_tolerance(tolerance).fit(&rows).unwrap()
        };
        let is_accurate = |&tolerance: &f64| {
            let theirs = fit(tolerance);
            let sign = if theirs.labels().pos.class { 1.0 } else { -1.0 };
            let w = (theirs.params() * sign).to_vec();
            let loss = dual.worst_case_loss(&Linear::single(w, sign * theirs.intercept()));
            loss.unwrap() < ours.worst_case_loss() + 1e-8
        };
        let tolerance = (0..20).map(|step| 0.3_f64.powi(step)).find(is_accurate).unwrap();
        let name = format!("linfa-logistic/{table}");
        criterion.bench_function(&name, |bencher| bencher.iter(|| fit(tolerance)));
    }
}

#[cfg(not(feature = "linfa"))]
fn linfa_logistic(_: &mut Criterion) {}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = models, growth, steps, linfa_logistic
}
criterion_main!(benches);
