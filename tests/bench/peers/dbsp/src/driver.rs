//! Builds a circuit, feeds it one transaction per epoch, and writes its changes.

use dbsp::typed_batch::{IndexedZSetReader, SpineSnapshot};
use dbsp::utils::Tup2;
use dbsp::{
    DBData, DBSPHandle, IndexedZSetHandle, OrdIndexedZSet, OutputHandle, RootCircuit, Runtime, Stream,
};

use crate::io::{Job, Lines, Part, Row};

pub type Indexed<K, V> = Stream<RootCircuit, OrdIndexedZSet<K, V>>;
type Output<K, V> = OutputHandle<SpineSnapshot<OrdIndexedZSet<K, V>>>;

/// Appends a stream's rows of an epoch to its input, and gives the stream's next epoch.
type Feed<'a> = Box<dyn FnMut(u32) -> Option<u32> + 'a>;

pub const FIRST_EPOCH: u32 = 2;
const STAGES: i64 = 100;

pub fn build<T: Send + 'static>(
    job: &Job,
    define: impl FnOnce(&mut RootCircuit) -> T + Clone + Send + 'static,
) -> (DBSPHandle, T) {
    Runtime::init_circuit(job.threads, move |root| Ok(define(root))).unwrap()
}

pub fn change<K, V>(key: K, value: V, diff: i64) -> Tup2<K, Tup2<V, i64>> {
    Tup2(key, Tup2(value, diff))
}

pub fn in_parts(job: &Job, read: impl Fn(Part) + Sync) {
    std::thread::scope(|scope| {
        for index in 0..job.threads {
            let read = &read;
            scope.spawn(move || read(Part { index, of: job.threads }));
        }
    });
}

pub fn load<K: DBData, V: DBData>(
    job: &Job,
    name: &str,
    input: &IndexedZSetHandle<K, V>,
    parse: impl Fn(&Row) -> (K, V) + Sync,
) {
    let insertion = |row: &Row| {
        let (key, value) = parse(row);
        change(key, value, 1)
    };
    in_parts(job, |part| job.read_table(name, part, insertion, |chunk| input.append(chunk)));
}

pub fn commit<K: DBData, V: DBData>(
    job: &Job,
    circuit: &mut DBSPHandle,
    epoch: u32,
    output: &Output<K, V>,
    cells: impl for<'a> Fn(&K, &V, &'a mut Lines) -> &'a mut Lines,
) {
    circuit.transaction().unwrap();
    let changes = output.concat();
    job.write(|out| changes.iter().for_each(|(key, value, diff)| cells(&key, &value, out).end(epoch, diff)));
}

pub fn feed<'a, K: DBData, V: DBData>(
    job: &'a Job,
    name: &str,
    input: IndexedZSetHandle<K, V>,
    parse: impl Fn(&Row) -> Tup2<K, Tup2<V, i64>> + 'a,
) -> Feed<'a> {
    let (mut stream, mut changes) = (job.stream(name), Vec::new());
    Box::new(move |epoch| {
        stream.read(epoch, &parse, &mut changes);
        input.append(&mut changes);
        changes.clear();
        stream.next_epoch()
    })
}

/// Commits each epoch that any of the streams has.
pub fn replay<K: DBData, V: DBData>(
    job: &Job,
    mut circuit: DBSPHandle,
    feeds: &mut [Feed],
    output: &Output<K, V>,
    cells: impl for<'a> Fn(&K, &V, &'a mut Lines) -> &'a mut Lines,
) {
    let mut next = Some(FIRST_EPOCH);
    while let Some(epoch) = next {
        next = feeds.iter_mut().filter_map(|feed| feed(epoch)).min();
        commit(job, &mut circuit, epoch, output, &cells);
        job.flush();
    }
}

/// The 500 operators of the variation `plan`, if the layout asks for them. `seed` gives its column.
pub fn lengthen<K: DBData, V: DBData>(
    job: &Job,
    name: &str,
    rows: Indexed<K, V>,
    seed: fn(&K, &V) -> i64,
) -> Indexed<K, V> {
    if job.tables[name].chained.is_none() {
        return rows;
    }
    let mut marked =
        rows.map_index(move |(key, value)| (key.clone(), Tup2(value.clone(), seed(key, value) % 1009)));
    for stage in 0..STAGES {
        let low = marked.filter(|(_, row)| row.1 < 500);
        let high = marked.filter(|(_, row)| row.1 >= 500);
        let low = low.map_index(|(key, row)| (key.clone(), Tup2(row.0.clone(), row.1 + 509)));
        let stir = move |mark: i64| (mark - 500) * (stage + 2) % 509;
        marked = low.plus(&high.map_index(move |(key, row)| (key.clone(), Tup2(row.0.clone(), stir(row.1)))));
    }
    marked.flat_map_index(|(key, row)| (row.1 % 10 != 0).then(|| (key.clone(), row.0.clone())))
}
