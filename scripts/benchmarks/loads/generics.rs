// Keeps rustc -O busy for a few seconds.
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::hash::Hash;

fn summarize<K: Ord + Hash + Clone + Debug>(mut keys: Vec<K>) -> String {
    keys.sort();
    let mut counts = HashMap::new();
    for key in &keys {
        *counts.entry(key.clone()).or_insert(0usize) += 1;
    }
    let mut by_count: BTreeMap<usize, BTreeSet<K>> = BTreeMap::new();
    for (key, count) in counts {
        by_count.entry(count).or_default().insert(key);
    }
    format!("{:?}", by_count)
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    println!("{}", summarize(words.iter().map(String::len).collect()));
    println!("{}", summarize(words.iter().flat_map(|word| word.chars()).collect()));
    println!("{}", summarize(words.iter().map(|word| word.parse::<i32>().ok()).collect()));
    println!("{}", summarize(words.iter().zip(words.iter().skip(1)).collect()));
    println!("{}", summarize(words));
}
