//! Where the graph's boxes and arrows go. Plain data, apart from painting.

use std::sync::Arc;

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LabelPos, NodeLabel, RankDir};
use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};

use crate::model::{Operator, OperatorId};

/// A box is as wide as the longest word of any name needs, within these.
const NODE_WIDTHS: (f32, f32) = (216.0, 300.0);
const CHAR_POINTS: f32 = 9.0;
/// A box has two lines of figures, and one to three for its name.
pub const LINE_POINTS: f32 = 19.0;
pub const NODE_PADDING: Vec2 = vec2(10.0, 7.0);
const NAME_CHARS_PER_LINE: usize = 22;
const MAX_NAME_LINES: usize = 3;
const EDGE_LABEL_SIZE: Vec2 = vec2(66.0, 30.0);

pub struct Layout {
    pub nodes: Vec<(Arc<Operator>, Rect)>,
    pub edges: Vec<Edge>,
    pub bounds: Rect,
}

pub struct Edge {
    pub from: OperatorId,
    pub to: OperatorId,
    /// Of all the inputs between these two.
    pub ship_strategies: String,
    pub points: Vec<Pos2>,
    pub label_at: Pos2,
}

impl Layout {
    pub fn node_height(operators: &[Arc<Operator>]) -> f32 {
        let longest = operators.iter().map(|operator| operator.name.full().len()).max().unwrap_or(0);
        (longest.div_ceil(NAME_CHARS_PER_LINE).clamp(1, MAX_NAME_LINES) + 2) as f32 * LINE_POINTS + 2.0 * NODE_PADDING.y
    }

    /// From left to right.
    pub fn of(operators: &[Arc<Operator>]) -> Result<Self, String> {
        let words = operators.iter().flat_map(|operator| operator.name.full().split_whitespace());
        let word_points = words.map(|word| word.chars().count()).max().unwrap_or(0) as f32 * CHAR_POINTS;
        let size = vec2(
            (word_points + 2.0 * NODE_PADDING.x).clamp(NODE_WIDTHS.0, NODE_WIDTHS.1),
            Self::node_height(operators),
        );
        let mut graph: Graph<NodeLabel, EdgeLabel, GraphLabel> = Graph::new(GraphOptions::default());
        graph.set_graph(GraphLabel {
            rankdir: RankDir::LR,
            nodesep: 22.0,
            ranksep: 20.0,
            edgesep: 10.0,
            ..GraphLabel::default()
        });
        for operator in operators {
            graph.set_node(
                &*operator.id,
                NodeLabel { width: size.x.into(), height: size.y.into(), ..NodeLabel::default() },
            );
        }
        let mut edges: Vec<Edge> = operators.iter().flat_map(|operator| edges_into(operator)).collect();
        edges.retain(|edge| edge.from != edge.to && graph.node(&edge.from).is_some());
        for edge in &edges {
            let (width, height) = (EDGE_LABEL_SIZE.x.into(), EDGE_LABEL_SIZE.y.into());
            graph.set_edge_with_label(
                &*edge.from,
                &*edge.to,
                EdgeLabel { width, height, labelpos: LabelPos::C, ..EdgeLabel::default() },
            );
        }
        dugong::layout(&mut graph).map_err(|error| error.to_string())?;

        let point = |x: f64, y: f64| pos2(x as f32, y as f32);
        let place = |operator: &Arc<Operator>| {
            let node = graph.node(&operator.id)?;
            Some((operator.clone(), Rect::from_center_size(point(node.x?, node.y?), size)))
        };
        let nodes: Vec<(Arc<Operator>, Rect)> =
            operators.iter().map(place).collect::<Option<_>>().ok_or("An operator was given no place.")?;
        for edge in &mut edges {
            let Some(placed) = graph.edge(&edge.from, &edge.to, None) else { continue };
            edge.points = placed.points.iter().map(|at| point(at.x, at.y)).collect();
            edge.label_at = point(placed.x.unwrap_or(0.0), placed.y.unwrap_or(0.0));
        }
        edges.retain(|edge| edge.points.len() > 1);
        let corners = nodes
            .iter()
            .flat_map(|(_, rect)| [rect.min, rect.max])
            .chain(edges.iter().flat_map(|edge| edge.points.clone()));
        Ok(Self { bounds: Rect::from_points(&corners.collect::<Vec<Pos2>>()), nodes, edges })
    }
}

fn edges_into(operator: &Operator) -> Vec<Edge> {
    let mut inputs: Vec<(&OperatorId, String)> =
        operator.inputs.iter().map(|input| (&input.from, input.ship_strategy.to_lowercase())).collect();
    inputs.sort();
    inputs.dedup();
    let edge = |same: &[(&OperatorId, String)]| Edge {
        from: same[0].0.clone(),
        to: operator.id.clone(),
        ship_strategies: same.iter().map(|(_, strategy)| strategy.as_str()).collect::<Vec<&str>>().join(", "),
        points: Vec::new(),
        label_at: Pos2::ZERO,
    };
    inputs.chunk_by(|a, b| a.0 == b.0).map(edge).collect()
}
