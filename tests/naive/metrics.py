from itertools import combinations, permutations


def alphabet_error(truth, found):
    size = max(len(truth), len(found))
    truth, found = ([*sets, *[set()] * (size - len(sets))] for sets in (truth, found))
    return min(
        sum(len(true ^ other) for true, other in zip(truth, pairing, strict=True))
        for pairing in permutations(found)
    )


def adjusted_rand_index(truth, found):
    pairs = list(combinations(range(len(truth)), 2))
    in_truth = {(i, j) for i, j in pairs if truth[i] == truth[j]}
    in_found = {(i, j) for i, j in pairs if found[i] == found[j]}
    if in_truth == in_found:
        return 1.0
    chance = len(in_truth) * len(in_found) / len(pairs)
    return (len(in_truth & in_found) - chance) / ((len(in_truth) + len(in_found)) / 2 - chance)


def accuracy(truth, found):
    return max(
        sum(true == names[other] for true, other in zip(truth, found, strict=True))
        for names in permutations(range(max(*truth, *found) + 1))
    ) / len(truth)
