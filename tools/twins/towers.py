"""The networks that embed one sample. `flattened` is for an input of another size than `size`."""

from torch import Tensor, nn

from twin import Twin


class Lrn(nn.LocalResponseNorm):
    def __init__(self) -> None:
        super().__init__(5, alpha=1e-4, beta=0.75, k=2)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).to(x.dtype)  # or under autocast the next layer would read f32


class TwinCnn(Twin):
    size = (155, 220)

    def __init__(
        self, head: str = "none", unit_embeddings: bool = False, flattened: int = 256 * 9 * 13
    ) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(1, 32, 3, stride=2)
        self.norm1 = nn.BatchNorm2d(32)
        self.conv2 = nn.Conv2d(32, 64, 3, padding=2)
        self.norm2 = nn.BatchNorm2d(64)
        self.conv3 = nn.Conv2d(64, 128, 3, padding=1)
        self.conv4 = nn.Conv2d(128, 256, 3, padding=1)
        self.dense1 = nn.Linear(flattened, 1024)
        self.dense2 = nn.Linear(1024, 128)
        self.pool = nn.MaxPool2d(3, stride=2)
        self.dropout = nn.Dropout(0.3)
        self.add_head(128)

    def forward(self, x: Tensor) -> Tensor:
        x = self.pool(self.norm1(self.relu(self.conv1(x))))
        x = self.dropout(self.pool(self.norm2(self.relu(self.conv2(x)))))
        x = self.relu(self.conv3(x))
        x = self.dropout(self.pool(self.relu(self.conv4(x))))
        embedding: Tensor = self.dense2(self.relu(self.dense1(x.flatten(1))))
        return embedding


class OsvNet(Twin):
    """A vector of features is an image of one row."""

    size = (1, 47)

    def __init__(
        self, head: str = "none", unit_embeddings: bool = False, flattened: int = 176
    ) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(1, 16, (1, 3), padding=(0, 1))
        self.conv2 = nn.Conv2d(16, 16, (1, 3), padding=(0, 1))
        self.dense1 = nn.Linear(flattened, 36)
        self.norm = nn.BatchNorm1d(36)
        self.dense2 = nn.Linear(36, 36)
        self.lrn = Lrn()
        self.pool = nn.MaxPool2d((1, 2))
        self.dropout = nn.Dropout(0.5)
        self.add_head(36)

    def forward(self, x: Tensor) -> Tensor:
        x = self.pool(self.lrn(self.relu(self.conv1(x))))
        x = self.dropout(self.pool(self.lrn(self.relu(self.conv2(x)))))
        x = self.dropout(self.norm(self.dense1(x.flatten(1)).sigmoid()))
        embedding: Tensor = self.dense2(x).sigmoid()
        return embedding


class Tssn(Twin):
    size = (256, 256)
    paper_loss = "triplet"
    paper_head = "pairwise"

    def __init__(
        self, head: str = "none", unit_embeddings: bool = False, flattened: int = 64 * 62 * 62
    ) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(1, 32, 3)
        self.norm1 = nn.BatchNorm2d(32)
        self.conv2 = nn.Conv2d(32, 64, 3)
        self.norm2 = nn.BatchNorm2d(64)
        self.dense = nn.Linear(flattened, 128)
        self.pool = nn.AvgPool2d(2)
        self.dropout = nn.Dropout(0.25)
        self.add_head(128)

    def forward(self, x: Tensor) -> Tensor:
        x = self.dropout(self.pool(self.norm1(self.relu(self.conv1(x)))))
        x = self.dropout(self.pool(self.norm2(self.relu(self.conv2(x)))))
        embedding: Tensor = self.dense(x.flatten(1))
        return embedding


class SigNet(Twin):
    size = (155, 220)

    def __init__(
        self, head: str = "none", unit_embeddings: bool = False, flattened: int = 256 * 3 * 5
    ) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(1, 96, 11, stride=4)
        self.conv2 = nn.Conv2d(96, 256, 5, padding=2)
        self.conv3 = nn.Conv2d(256, 384, 3, padding=1)
        self.conv4 = nn.Conv2d(384, 256, 3, padding=1)
        self.dense1 = nn.Linear(flattened, 1024)
        self.dense2 = nn.Linear(1024, 128)
        self.lrn = Lrn()
        self.pool = nn.MaxPool2d(3, stride=2)
        self.dropout = nn.Dropout(0.3)
        self.dense_dropout = nn.Dropout(0.5)
        self.add_head(128)

    def forward(self, x: Tensor) -> Tensor:
        x = self.pool(self.lrn(self.relu(self.conv1(x))))
        x = self.dropout(self.pool(self.lrn(self.relu(self.conv2(x)))))
        x = self.relu(self.conv3(x))
        x = self.dropout(self.pool(self.relu(self.conv4(x))))
        x = self.dense_dropout(self.relu(self.dense1(x.flatten(1))))
        embedding: Tensor = self.relu(self.dense2(x))
        return embedding
