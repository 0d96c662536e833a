//! Strongly connected components, without recursion: import chains can be deeper than any stack.

/// Groups the vertices that `starts` lead to. A component comes after all those that it leads to.
pub(super) fn components<I: Iterator<Item = usize>>(
    vertices: usize,
    starts: impl Iterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    const DONE: usize = usize::MAX;
    // A vertex's place on `open`, counted from 1; 0 until it is met.
    let mut place = vec![0; vertices];
    let (mut open, mut boundaries, mut found) = (Vec::new(), Vec::new(), Vec::new());
    let mut path: Vec<(usize, I)> = Vec::new();
    for start in starts {
        let mut next = Some(start);
        loop {
            match next {
                Some(vertex) if place[vertex] == 0 => {
                    open.push(vertex);
                    place[vertex] = open.len();
                    boundaries.push(open.len());
                    path.push((vertex, successors(vertex)));
                }
                Some(vertex) => while boundaries.pop_if(|boundary| *boundary > place[vertex]).is_some() {},
                None => {
                    let Some((vertex, _)) = path.pop() else { break };
                    if boundaries.pop_if(|boundary| *boundary == place[vertex]).is_some() {
                        let component = open.split_off(place[vertex] - 1);
                        component.iter().for_each(|&member| place[member] = DONE);
                        found.push(component);
                    }
                }
            }
            next = path.last_mut().and_then(|(_, rest)| rest.next());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_one_component_after_what_it_imports() {
        let edges: [&[usize]; 4] = [&[1], &[2], &[1, 3], &[]];
        assert_eq!(components(4, 0..4, |vertex| edges[vertex].iter().copied()), [vec![3], vec![1, 2], vec![0]]);
    }

    #[test]
    fn a_very_long_cycle_needs_no_stack() {
        let count = 500_000;
        assert_eq!(components(count, 0..1, |vertex| std::iter::once((vertex + 1) % count)).len(), 1);
    }
}
